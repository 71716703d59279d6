package main

func init() { register("spill", spillSuite) }

// spillSuite sorts far more than memory_limit holds. Its target is the size of the process.
func spillSuite(b *bench) error {
	dir, err := b.events()
	if err != nil {
		return err
	}
	ours, err := b.openOurs(dir + "?memory_limit=128MB")
	if err != nil {
		return err
	}
	defer ours.close()
	sorted, err := ours.do(request{SQL: "SELECT * FROM events ORDER BY url, id", Timed: true})
	if err != nil {
		return err
	}
	b.reportFigure("sorting 6 million rows under `memory_limit=128MB`, in seconds", sorted.Seconds, 0)
	if sorted.Peak > 0 {
		b.reportFigure("its peak memory, in MB", float64(sorted.Peak)/1e6, 320)
	}
	return nil
}
