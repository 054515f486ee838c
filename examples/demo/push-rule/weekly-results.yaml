# Once the weekly prizes are out, and for each player not before their morning.
when: { kind: event, value: leaderboard.settled }
where:
  - { field: board, op: eq, value: weekly }
to: { kind: everyone }
template: weekly-results
quietHours: { from: "22:00", until: "08:00" }
link: demo://inbox
