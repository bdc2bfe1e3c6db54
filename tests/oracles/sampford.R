# Sampford's joint probabilities, and a sample's Sen-Yates-Grundy variance. Run in this folder: Rscript sampford.R
library(sampling)
sizes <- c(90, 35, 20, 12, 9, 7, 4, 1)
y <- c(310, 95, 88, 20, 41, 13, 17, 2)
answers <- lapply(3:4, function(n) {
  pik <- inclusionprobabilities(sizes, n)
  random <- which(pik < 1)
  joint <- UPsampfordpi2(pik[random])
  chosen <- seq_len(round(sum(pik[random])))
  variance <- varHT(y[random][chosen], joint[chosen, chosen], method = 2)
  list(n = n, probabilities = pik, joint = joint, variance = variance)
})
jsonlite::write_json(list(sizes = sizes, y = y, answers = answers), "sampford.json", digits = NA, auto_unbox = TRUE)
