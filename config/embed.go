// Package config embeds the ready Collector configurations of this folder.
package config

import "embed"

// Files holds each configuration as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
