package account

import (
	"strconv"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
)

// sequence hands out numbers, in order and without gaps unless a statement fails.
type sequence struct {
	header
	draw string // SQL
}

func (sc *scope) newSequence(h header) (object, error) {
	start, _ := strconv.ParseInt(h.options.get(optStart), 10, 64) // checked when they were set
	step, _ := strconv.ParseInt(h.options.get(optIncrement), 10, 64)
	if step == 0 {
		return nil, codeBadValue.compile("invalid value [0] for parameter '%s'", optIncrement)
	}
	draw, err := sc.store.Sequence(sc.ctx, start, step)
	return &sequence{h, draw}, err
}

// Sequence implements [translate.Env].
func (sc *scope) Sequence(name dialect.Name) (string, bool) {
	s, err := find[*sequence](sc, syntax.KindSequence, name)
	if err != nil {
		return "", false
	}
	return s.draw, true
}
