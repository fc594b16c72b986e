package syntax

import "fmt"

// Pos is a place in the text. Both numbers start at 1, and columns count characters.
type Pos struct{ Line, Column int }

// Position returns p. Every node embeds a Pos, and so is a [Node].
func (p Pos) Position() Pos { return p }

// Node is any part of a tree. Its position is that of its first token.
type Node interface{ Position() Pos }

// Error says where the text stopped making sense, and why.
type Error struct {
	Pos     Pos
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Message)
}
