makeUpDays: 7
makeUpsPerMonth: 3
makeUpPrice: [{ resource: coins, amount: 15 }]
