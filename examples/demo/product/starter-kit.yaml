# Bought once. Its potions are a delivery, which the client's save takes in.
type: non-consumable
title: Starter kit
prices: { USD: 199, XTR: 100 }
rewards: [{ resource: gems, amount: 100 }, { resource: potion, amount: 5 }]
