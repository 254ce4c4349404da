// Package validate checks the Dockerfile and the Kubernetes manifests with their
// own projects' parsers. It is a module of its own to keep those out of agentcol's.
package validate

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestDockerfile(t *testing.T) {
	parsed := must(parser.Parse(bytes.NewReader(must(os.ReadFile("../../Dockerfile")))))
	for _, warning := range parsed.Warnings {
		t.Error(warning.Short)
	}
	stages, _, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{
		Warn: func(rule, _, _, message string, _ []parser.Range) { t.Errorf("%s: %s", rule, message) },
	}))
	if err != nil {
		t.Fatal(err)
	}
	var user string
	for _, stage := range stages {
		user = ""
		for _, command := range stage.Commands {
			switch c := command.(type) {
			case *instructions.UserCommand:
				user = c.User
			case *instructions.CopyCommand:
				if _, found := instructions.HasStage(stages, c.From); c.From != "" && !found {
					t.Errorf("COPY --from=%s: no such stage", c.From)
				}
				for _, source := range c.SourcePaths {
					if _, err := os.Stat(filepath.Join("../..", source)); c.From == "" && err != nil {
						t.Error(err)
					}
				}
			}
		}
	}
	// Kubernetes can confirm runAsNonRoot only of a numeric user.
	if user != "65532:65532" {
		t.Errorf("the image runs as %q", user)
	}
}

func TestKubernetes(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	workloads := 0
	for _, path := range must(filepath.Glob("../../deploy/kubernetes/*.yaml")) {
		documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(must(os.ReadFile(path)))))
		for document, err := documents.Read(); !errors.Is(err, io.EOF); document, err = documents.Read() {
			object, _, err := decoder.Decode(must(document, err), nil, nil)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			if set, ok := object.(*appsv1.StatefulSet); ok {
				workloads++
				t.Run(set.Name, func(t *testing.T) { checkWorkload(t, set.Spec) })
			}
		}
	}
	if workloads != 2 {
		t.Errorf("found %d workloads, want the sidecar's and the gateway's", workloads)
	}
}

func checkWorkload(t *testing.T, spec appsv1.StatefulSetSpec) {
	if !labels.SelectorFromSet(spec.Selector.MatchLabels).Matches(labels.Set(spec.Template.Labels)) {
		t.Error("the selector does not match the pods")
	}
	pod := spec.Template.Spec
	var volumes []string
	for _, volume := range pod.Volumes {
		volumes = append(volumes, volume.Name)
	}
	for _, claim := range spec.VolumeClaimTemplates {
		volumes = append(volumes, claim.Name)
	}
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	c := containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "agentcol" })]
	for _, mount := range c.VolumeMounts {
		if !slices.Contains(volumes, mount.Name) {
			t.Errorf("no volume is named %s", mount.Name)
		}
	}
	config := string(must(os.ReadFile("../../config/" + strings.TrimPrefix(c.Args[0], "--config=builtin:") + ".yaml")))
	for _, variable := range c.Env {
		if !strings.Contains(config, "# "+variable.Name+" ") {
			t.Errorf("the configuration does not read %s", variable.Name)
		}
	}
}
