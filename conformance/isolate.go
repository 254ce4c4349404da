package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
)

// isolatedVar marks the copy of this program that runs inside the namespace.
const isolatedVar = "CONFORMANCE_ISOLATED"

// rerunIsolated runs this program again, in a new network namespace that has only loopback.
func rerunIsolated(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unshare := []string{"--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if err := exec.CommandContext(ctx, "unshare", append(unshare, "true")...).Run(); err != nil {
		return fmt.Errorf("making a network namespace with unshare and ip: %w; -host-network does without one", err)
	}
	cmd := exec.CommandContext(ctx, "unshare", append(append(unshare, self), os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), isolatedVar+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if cmd.Run() != nil {
		return errReported
	}
	return nil
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			err = errors.Join(err, fmt.Errorf("the agents could reach the network through %s", i.Name))
		}
	}
	return err
}
