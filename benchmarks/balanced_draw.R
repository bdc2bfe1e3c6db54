# Draws by sampling's balancedstratification, and standard errors by the manual's recipe. Usage: FOLDER N_DRAWS
suppressMessages({library(sampling); library(survey)})
arguments <- commandArgs(TRUE)
setwd(arguments[1])

frame <- as.matrix(read.csv("frame.csv"))
set.seed(1)
seconds <- system.time(errors <- replicate(as.integer(arguments[2]), {
  selected <- balancedstratification(frame[, -(1:2)], frame[, 1], frame[, 2], comment = FALSE, method = 2) > 0.5
  colSums(frame[selected, -(1:2)] / frame[selected, 2]) - colSums(frame[, -(1:2)])
}))[["user.self"]]

standard_errors <- sapply(c("replicates.csv", "closer_replicates.csv"), simplify = FALSE, function(name) {
  psus <- merge(read.csv("design/sample.csv", fileEncoding = "UTF-8-BOM"), read.csv(file.path("design", name), fileEncoding = "UTF-8-BOM"), by = "psu")
  design <- svrepdesign(data = psus, weights = ~weight, repweights = "replicate_[0-9]+", type = "Fay", rho = 0.7, mse = TRUE)
  sapply(readLines("variables.txt"), function(y) SE(svytotal(reformulate(sprintf("I(%s * population)", y)), design)))
})
cat(jsonlite::toJSON(list(seconds = seconds / ncol(errors), errors = sqrt(rowMeans(errors^2)), se = standard_errors), digits = NA))
