title: Welcome gift
code: WELCOME
rewards: [{ resource: coins, amount: 500 }]
total: 10000
