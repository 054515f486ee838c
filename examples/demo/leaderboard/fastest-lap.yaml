# Milliseconds for a lap, of all time. Nobody can drive one in under ten seconds.
order: asc
keep: best
minScore: 10000
