package lock

// Mode is how a lock is held. The modes of rows and tables, and their conflicts, are PostgreSQL's.
type Mode uint16

// The modes of rows, weakest first. Share also serves tables and names.
const (
	// Settled only waits for those who have changed a row. It is never held.
	Settled Mode = 1 << iota
	KeyShare
	Share
	NoKeyUpdate
	Update
	// Change is NoKeyUpdate, and Remove is Update, for an owner that does change the row.
	Change
	Remove

	// The modes of tables. Exclusive also serves names.
	AccessShare
	RowShare
	RowExclusive
	ShareUpdateExclusive
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// The commit of one of these modes outdates what those who conflict with it have read.
const (
	weakWrites   = Change | RowExclusive
	strongWrites = Remove | Exclusive | AccessExclusive
)

// conflicts returns the modes that no other owner may hold together with m.
func (m Mode) conflicts() Mode {
	const (
		rowWriters   = NoKeyUpdate | Update | Change | Remove
		tableOwners  = ShareRowExclusive | Exclusive | AccessExclusive
		tableWriters = RowExclusive | ShareUpdateExclusive | tableOwners
	)
	switch m {
	case Settled:
		return Change | Remove
	case KeyShare:
		return Update | Remove
	case Share:
		return rowWriters | tableWriters
	case NoKeyUpdate, Change:
		return Share | rowWriters
	case Update, Remove:
		return KeyShare | Share | rowWriters
	case AccessShare:
		return AccessExclusive
	case RowShare:
		return Exclusive | AccessExclusive
	case RowExclusive:
		return Share | tableOwners
	case ShareUpdateExclusive:
		return Share | ShareUpdateExclusive | tableOwners
	case ShareRowExclusive:
		return Share | tableWriters
	case Exclusive:
		return RowShare | Share | tableWriters
	}
	return AccessShare | RowShare | Share | tableWriters
}
