package sessionfile

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A list is JSON values between commas: the parts of a message, or messages, in the form of attr.InputMessages.
type list []byte

func (l *list) open(text string) {
	if len(*l) > 0 {
		*l = append(*l, ',')
	}
	*l = append(*l, text...)
}

// add adds a part of a kind, with the members that have values.
func (l *list) add(kind string, members ...member) {
	l.open(`{"type":"` + kind + `"`)
	for _, m := range members {
		if m.value.present() {
			*l = append(append(append(*l, `,"`...), m.name...), `":`...)
			*l = m.value.appendTo(*l)
		}
	}
	*l = append(*l, '}')
}

func (l *list) addText(kind string, text value) {
	if text.isText() && text != `""` {
		l.add(kind, member{"content", text})
	}
}

// addContent adds a text, or blocks as any of the clients writes them. Of an image or other file it keeps only the mention.
func (l *list) addContent(content value) {
	for item := range content.items() {
		text, media := readBlock(item)
		l.addText("text", text)
		if media != "" {
			l.add("blob", member{"modality", quote(media)})
		}
	}
}

// readBlock gives a block's text, or else says what kind of file it holds.
func readBlock(item value) (text value, media string) {
	if item.isText() {
		return item, ""
	}
	block := item.object()
	if text := block.get("text"); text.isText() {
		return text, ""
	}
	kind := cmp.Or(block.word("type"), block.in("inlineData").word("mimeType"), block.in("fileData").word("mimeType"))
	for _, media := range [...]string{"image", "audio", "video"} {
		if strings.Contains(kind, media) {
			return "", media
		}
	}
	if kind == "document" || kind == "input_file" || block.has("inlineData") || block.has("fileData") {
		return "", "document"
	}
	return "", ""
}

// flatten gives content as one text, in which a file is its kind in brackets. Content with other blocks stays as it is.
func flatten(content value) value {
	if !content.isList() && !content.object().has("text") {
		return content
	}
	var pieces []string
	for item := range content.items() {
		switch text, media := readBlock(item); {
		case text != "":
			pieces = append(pieces, text.word())
		case media != "":
			pieces = append(pieces, "["+media+"]")
		case item.object().word("type") != "encrypted_content":
			pieces = append(pieces, quote(item.shown()).word())
		}
	}
	return value(`"` + strings.Join(pieces, `\n`) + `"`)
}

func (l *list) addMessage(role string, parts list) {
	if len(parts) > 0 {
		l.open(`{"role":"` + role + `","parts":[`)
		*l = append(append(*l, parts...), "]}"...)
	}
}

// repeat gives a tool's arguments or result for a model call's messages. They are whole on the
// tool's own step, and make up most of a session, so long ones are not masked and stored a second time.
func repeat(content value) value {
	const maxRepeated = 1500
	if len(content) > maxRepeated {
		// It ends as a text that redact has cut, from which the report on tokens takes its size.
		return value(`"Left out here, and whole on the step of the tool…(+` + strconv.Itoa(utf8.RuneCountInString(string(content))) + `)"`)
	}
	return content
}
