package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// query is one piece of work for two engines.
type query struct {
	name      string
	sql       string
	inPeer    string // unless empty, the peer's spelling
	args      []any
	ratioGoal float64 // the most that our time may be of the peer's; zero for no target
	// streamed results are scanned, and compared by a checksum of their rows in any order.
	streamed bool
}

// timing is the best of an engine's runs of some work.
type timing struct {
	wall, cpu time.Duration
	peak      int64 // resident bytes of the whole process; zero if unknown
}

// compare times queries on two engines in turn, after a run that warms both and checks their
// answers. It prints a row for each and returns the ratios of our times to the peer's.
func (b *bench) compare(ours, peer *session, queries ...query) (ratios []float64, err error) {
	for _, q := range queries {
		if !b.only.MatchString(q.name) {
			continue
		}
		var best [2]timing
		var answers [2][][]string
		for run := range b.runs + 1 {
			for i, s := range []*session{ours, peer} {
				text := q.sql
				if s == peer && q.inPeer != "" {
					text = q.inPeer
				}
				reply, err := s.do(request{SQL: text, Args: q.args, Streamed: q.streamed, Timed: run > 0})
				if err != nil {
					return nil, fmt.Errorf("%s on %s: %w", q.name, s.name, err)
				}
				if run == 0 {
					answers[i] = reply.Rows
				} else {
					best[i] = best[i].improved(reply)
				}
			}
			if run == 0 && !slices.EqualFunc(answers[0], answers[1], sameRow) {
				return nil, fmt.Errorf("%s: the answers differ:\n%.1000s\n%.1000s", q.name, fmt.Sprint(answers[0]), fmt.Sprint(answers[1]))
			}
		}
		ratios = append(ratios, b.report(q.name, best[0], peer.name, best[1], q.ratioGoal))
	}
	return ratios, nil
}

func (t timing) improved(r reply) timing {
	wall, cpu := time.Duration(r.Seconds*1e9), time.Duration(r.CPUSeconds*1e9)
	if t.wall == 0 {
		return timing{wall, cpu, r.Peak}
	}
	return timing{min(t.wall, wall), min(t.cpu, cpu), max(t.peak, r.Peak)}
}

// sameRow lets fractions differ by the rounding of sums and averages.
func sameRow(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool {
		m, errX := strconv.ParseFloat(x, 64)
		n, errY := strconv.ParseFloat(y, 64)
		isWhole := m == math.Trunc(m) && n == math.Trunc(n)
		return x == y || errX == nil && errY == nil && (m == n || !isWhole && math.Abs(m-n) <= max(1e-9*math.Abs(n), 1e-6))
	})
}

func printHeading(suite string) {
	fmt.Printf("\n### %s\n\n| Work | Ours | Peer | Its time | Ratio | Target | CPU ratio | Our peak | Its peak |\n", suite)
	fmt.Println("| --- | ---: | --- | ---: | ---: | --- | ---: | ---: | ---: |")
}

// report prints a row and returns the ratio of the times.
func (b *bench) report(work string, ours timing, peerName string, peer timing, ratioGoal float64) float64 {
	ratio, cpu := ours.wall.Seconds()/peer.wall.Seconds(), ""
	if ours.cpu > 0 && peer.cpu > 0 {
		cpu = fmt.Sprintf("%.2f", ours.cpu.Seconds()/peer.cpu.Seconds())
	}
	fmt.Printf("| %s | %s | %s | %s | %.3g | %s | %s | %s | %s |\n", work, milliseconds(ours.wall), peerName, milliseconds(peer.wall),
		ratio, b.verdict(ratio, ratioGoal), cpu, megabytes(ours.peak), megabytes(peer.peak))
	return ratio
}

// reportFigure prints a row for a figure other than one pair of times, which must not exceed its goal.
func (b *bench) reportFigure(what string, figure, goal float64) {
	fmt.Printf("| %s | | | | %.3g | %s | | | |\n", what, figure, b.verdict(figure, goal))
}

// reportMean prints the geometric mean of ratios.
func (b *bench) reportMean(ratios []float64, goal float64) {
	if len(ratios) > 1 {
		var logs float64
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		b.reportFigure("geometric mean", math.Exp(logs/float64(len(ratios))), goal)
	}
}

func (b *bench) verdict(figure, goal float64) string {
	switch {
	case goal == 0:
		return ""
	case figure <= goal:
		return fmt.Sprintf("≤ %.3g: met", goal)
	}
	b.missed++
	return fmt.Sprintf("≤ %.3g: **missed**", goal)
}

func milliseconds(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%d MB", bytes/1e6)
}
