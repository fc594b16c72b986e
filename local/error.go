package local

import (
	"errors"
	"fmt"

	"github.com/firn/firn/local/internal/account"
)

// Error is a statement's failure. Its fields are named, and it prints, as
// gosnowflake's SnowflakeError. Number 2 is for what the engine does not implement.
type Error struct {
	Number   int
	SQLState string
	Message  string
}

func (e *Error) Error() string {
	if e.SQLState == "" {
		return fmt.Sprintf("%06d: %s", e.Number, e.Message)
	}
	return fmt.Sprintf("%06d (%s): %s", e.Number, e.SQLState, e.Message)
}

func exported(err error) error {
	if failure := (*account.Error)(nil); errors.As(err, &failure) {
		return &Error{Number: failure.Code, SQLState: failure.SQLState, Message: failure.Message}
	}
	return err
}
