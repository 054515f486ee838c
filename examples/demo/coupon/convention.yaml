# Its codes are single-use: generate or import a batch from the table coupons.
title: Convention card
rewards: [{ resource: gems, amount: 50 }, { resource: potion, amount: 1 }]
total: 2000
