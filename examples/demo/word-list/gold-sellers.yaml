words: [cheap gold, gold for sale, 代练, 出售金币]
refuse: true
