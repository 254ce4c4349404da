package config

import (
	"bytes"
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Text gives builtin:NAME as one file that any Collector with our components
// can read, with its comments and without the components that it does not use.
func Text(uri string) ([]byte, error) {
	var s stack
	if err := s.addBuiltin(uri); err != nil {
		return nil, err
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	var doc yaml.Node
	for _, l := range s {
		doc = yaml.Node{}
		if err := yaml.Unmarshal(l.text, &doc); err != nil {
			return nil, err
		}
		overlay(root, doc.Content[0])
	}
	doc.Content[0] = root // The opening comment stays that of the last layer.

	keepKeys(root, func(key string) bool { return key != ExtendsKey })
	used := words(root.Content[indexOf(root, "service")+1])
	for _, section := range []string{"receivers", "processors", "connectors", "exporters", "extensions"} {
		keepKeys(root.Content[indexOf(root, section)+1], func(id string) bool { return slices.Contains(used, id) })
	}

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(&doc); err != nil {
		return nil, err
	}
	return spaced(text.Bytes()), nil
}

// spaced puts an empty line between components, since the encoder keeps none.
func spaced(text []byte) (out []byte) {
	afterSetting := false
	for line := range bytes.Lines(text) {
		if afterSetting && !bytes.HasPrefix(line, []byte("   ")) {
			out = append(out, '\n')
		}
		out = append(out, line...)
		afterSetting = line[0] == ' ' && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#"))
	}
	return out
}

// overlay merges two mappings as the Collector does, but keeps order and comments.
// A mapping's Content holds each key followed by its value.
func overlay(base, top *yaml.Node) {
	for pair := range slices.Chunk(top.Content, 2) {
		key, value := pair[0], pair[1]
		switch i := indexOf(base, key.Value); {
		case i < 0:
			base.Content = append(base.Content, key, value)
		case base.Content[i+1].Kind == yaml.MappingNode && value.Kind == yaml.MappingNode:
			overlay(base.Content[i+1], value)
		default:
			key.HeadComment = cmp.Or(key.HeadComment, base.Content[i].HeadComment)
			base.Content[i], base.Content[i+1] = key, value
		}
	}
}

func indexOf(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func keepKeys(mapping *yaml.Node, keep func(key string) bool) {
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if keep(pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	mapping.Content = kept
}

// words lists the scalars beneath a node.
func words(node *yaml.Node) []string {
	all := []string{node.Value}
	for _, child := range node.Content {
		all = append(all, words(child)...)
	}
	return all
}
