# Pays nothing yet. The console's Rewards page shows what it would cost.
trigger: signin
condition: now.weekday >= 6 && !event.madeUp
shadow: true
grant: [{ resource: gems, amount: 1 }]
