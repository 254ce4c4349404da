package redact

// A role is a value's part in a structure that we know, where the key rule
// alone would hide too much or too little.
type role uint8

const (
	roleNone role = iota
	roleKey
	// roleProperties is the "properties" of a JSON Schema, whose keys declare fields and hold no values.
	roleProperties
	// roleSecretSchema is within the declaration of a field with a secret-like name.
	roleSecretSchema
	// roleSecretProperties is the "properties" of such a declaration.
	roleSecretProperties
	// The path from a GenAI message list to a part, whose id is the step's own tool call id.
	roleMessages
	roleMessage
	roleParts
	rolePart
)

// schemaWords describe a field. The others, such as default, enum and examples, may give its value away.
var schemaWords = words(`type title description format pattern required nullable deprecated readonly writeonly
	$ref properties additionalproperties items anyof oneof allof
	minlength maxlength minitems maxitems minimum maximum`)

// element returns the place of a list's elements.
func (at place) element() place {
	at.depth++
	switch at.role {
	case roleMessages, roleParts:
		at.role++
	case roleSecretSchema:
	default:
		at.role = roleNone
	}
	return at
}

// member returns the place of a key's value, and the class that applies to it there.
func (at place) member(key keyInfo, isMap bool) (place, class) {
	cl, parent := key.class, at.role
	at.depth++
	at.role = roleNone
	switch {
	case cl == allowed:
		at.allowed = true
	case parent == roleProperties && isMap && cl > allowed:
		at.role, cl = roleSecretSchema, ordinary
	case parent == roleSecretSchema:
		at.role = roleSecretSchema
		if key.name == "properties" {
			at.role = roleSecretProperties
		} else if !schemaWords.has(key.name) {
			cl = vague
		}
	case parent == roleSecretProperties:
		at.role, cl = roleSecretSchema, vague
		if isMap {
			cl = ordinary
		}
	case key.name == "properties":
		at.role = roleProperties
	case parent == roleMessage && key.name == "parts":
		at.role = roleParts
	case parent == rolePart && key.name == "id" && !isMap:
		at.allowed = true
	}
	return at, cl
}

// A namedValue follows a map such as {"name": "API_KEY", "value": "..."}, in
// which one member is the key of the next.
type namedValue struct{ class class }

// see takes a member in order, with its text if it is a string, and returns its class.
func (nv *namedValue) see(c *cleaner, key string, cl class, text string) class {
	switch key {
	case "name", "Name", "key", "Key":
		if c.mask && len(text) <= maxKeyLen && only(text, keyChar) {
			nv.class = c.scanner.classes.of(c.Redactor, text)
		}
	case "value", "Value":
		if nv.class > allowed && cl != allowed {
			return max(cl, nv.class)
		}
	}
	return cl
}
