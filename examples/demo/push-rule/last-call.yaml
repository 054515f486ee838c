# Each Sunday, six hours before the weekly board closes.
when: { kind: schedule, value: "0 18 * * 0" }
template: last-call
expiresAfter: 3h
link: demo://leaderboards/weekly
