# Does a gift at the end of the tutorial bring more players back?
startsAt: 2026-01-01T00:00:00Z
variants: [{ name: control }, { name: gift }]
