trigger: match-won
perDay: 3
grant: [{ resource: coins, formula: 10 + event.trophies / 10 }]
budgets: [{ resource: coins, perDay: 20000, fallback: 2, fallbackPerDay: 5000 }]
