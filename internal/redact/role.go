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
)

// schemaWords describe a field, or say where its value is. The others, such as default, enum and examples, may give the value away.
var schemaWords = words(`type title description format pattern required nullable deprecated readonly writeonly
	$ref properties additionalproperties items anyof oneof allof minlength maxlength minitems maxitems minimum maximum
	secretname secretkeyref valuefrom ref defaultmode optional version resolved integrity license`)

// under returns the place inside a map or list that a name of the class holds, and whether all of it is to be masked instead.
// first is a map's first key, or a list's first string.
func (at place) under(cl class, isMap bool, first string) (inside place, whole bool) {
	switch {
	case cl == custom:
		return at, true
	case cl >= holder && isMap && schemaWords.has(first):
		at.role = roleSecretSchema
	case cl >= holder && (isMap || first == "" || lookOf(first) != standIn):
		return at, true
	case cl >= likely, cl > allowed && !isMap:
		at.inherited = cl
	}
	return at, false
}

// element returns the place of a list's elements.
func (at place) element() place {
	at.depth++
	if at.role != roleSecretSchema {
		at.role = roleNone
	}
	return at
}

// member returns the place of a key's value, and the class that applies to it there.
func (at place) member(key *keyInfo, isMap bool) (place, class) {
	cl, parent := key.class, at.role
	at.depth++
	at.role, at.program, at.column, at.isRow = roleNone, nil, column{}, false
	if cl == likely && at.inherited == likely { // auth.pass
		cl = holder
	} else if cl != allowed {
		cl = max(cl, at.inherited)
	}
	switch {
	case cl == allowed:
		at.allowed, at.inherited = true, ordinary
	case parent == roleProperties && isMap && cl > allowed:
		if cl >= certain {
			at.role = roleSecretSchema
		}
		cl = ordinary
	case parent == roleSecretSchema:
		at.role = roleSecretSchema
		if key.name == "properties" {
			at.role = roleSecretProperties
		}
		if schemaWords.has(key.name) {
			cl = ordinary
		} else {
			cl = max(cl, holder)
		}
	case parent == roleSecretProperties:
		at.role, cl = roleSecretSchema, holder
		if isMap {
			cl = ordinary
		}
	case key.name == "properties":
		at.role = roleProperties
	}
	return at, cl
}

// holding returns the place of a string under a name of the class.
func (at place) holding(cl class, text string) place {
	at.isID = cl == public
	at.allowed = at.allowed || at.isID && len(text) >= minRandom && only(text, runChar|equals)
	return at
}
