# Masked with asterisks. Chinese words match anywhere, and spaced ones as whole words.
words: [idiot*, moron*, 傻逼, 白痴, 笨蛋]
