trigger: signin
condition: event.streak % 7 == 0 && event.makeUps == 0
delivery: inbox
title: A perfect week
grant: [{ resource: potion, amount: 1 }]
