window: 1h
measures: [{ name: wins, event: match-won }]
condition: recent.wins > 30 && player.ageDays < 3
spendablePercent: 20
holdFor: 72h
