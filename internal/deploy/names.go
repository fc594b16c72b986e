package deploy

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/firn/firn/dialect"
)

// The names in this file are stored: deployed objects are found again by them.

// infix starts every suffix that firn derives. No pipeline's name may hold it, which keeps
// one pipeline's objects from being taken for another's.
const infix = "__FIRN"

// leaseTable returns the name of the table that orders the writers to a schema.
func leaseTable(schema dialect.Name) dialect.Name {
	return dialect.Name{Object: dialect.Exact("FIRN__LEASE")}.In(schema)
}

// isReserved reports whether a pipeline of this name could clash with one of firn's objects.
func isReserved(name dialect.Name) bool {
	return strings.Contains(name.Object.Stored(), infix) || name == leaseTable(name)
}

func schemaOf(name dialect.Name) dialect.Name {
	return dialect.Name{Database: name.Database, Schema: name.Schema}
}

// schemaSQL returns the qualified schema that name is in, or "" if name does not tell.
func schemaSQL(name dialect.Name) string {
	if name.Database.IsZero() {
		return ""
	}
	return name.Database.String() + "." + name.Schema.String()
}

// generation names the objects of one build of a target.
type generation struct {
	target dialect.Name
	number int
}

func (g generation) name(suffix string) dialect.Name {
	return g.target.Derive(infix + strconv.Itoa(g.number) + "_" + suffix)
}

func (g generation) state() dialect.Name { return g.name("state") }
func (g generation) task() dialect.Name  { return g.name("task") }
func (g generation) alert() dialect.Name { return g.name("alert") }

// next is where a new target waits until it takes the name, and old is where the target
// that it displaces goes.
func (g generation) next() dialect.Name { return g.name("next") }
func (g generation) old() dialect.Name  { return g.name("old") }

// stream names the stream on the definition's i-th source, counting from zero.
func (g generation) stream(i int) dialect.Name {
	if i == 0 {
		return g.name("stream")
	}
	return g.name("stream" + strconv.Itoa(i+1))
}

func (g generation) followUp(name dialect.Ident) dialect.Name {
	return g.target.Derive(infix + strconv.Itoa(g.number) + "_then_" + name.Stored())
}

var derivedSuffix = regexp.MustCompile(infix + `([1-9][0-9]{0,17})_(STATE|TASK|ALERT|NEXT|OLD|STREAM[0-9]*|THEN_[A-Z0-9_$]+)$`)

// generationOf returns the generation of target that name belongs to, if it is a name that
// firn derives. A clone or a renamed object keeps its marker, and is not firn's to touch.
func generationOf(target, name dialect.Name) (generation, bool) {
	match := derivedSuffix.FindStringSubmatch(name.Object.Stored())
	if match == nil || target.Derive(match[0]) != name {
		return generation{}, false
	}
	number, err := strconv.Atoi(match[1])
	return generation{target, number}, err == nil
}

// suffixOf returns the end of a derived name, which is spelled alike however the name is quoted.
func suffixOf(name dialect.Name) string { return derivedSuffix.FindString(name.Object.Stored()) }

const (
	literalPattern = `'(?:[^'\\]|\\.)*'`
	quotedPattern  = `(?:"[^"]*")+`
	identPattern   = `(?:` + quotedPattern + `|[\w$]+)`
)

// tableRead captures the last part of each name after FROM. It also matches literals and quoted
// names, to step over what users wrote in them.
var tableRead = regexp.MustCompile(`(?is)` + literalPattern + `|` + quotedPattern + `|\bFROM\s+(?:` + identPattern + `\.)*(` + identPattern + `)`)

// generationRead returns the generation whose state table a view's text reads. The text is
// trusted over the view's marker, since a stalled deployer can overwrite a comment.
func generationRead(target dialect.Name, text string) (generation, bool) {
	for _, match := range tableRead.FindAllStringSubmatch(text, -1) {
		table := inSchema(stored(match[1]), target)
		if g, derived := generationOf(target, table); derived && table == g.state() {
			return g, true
		}
	}
	return generation{}, false
}
