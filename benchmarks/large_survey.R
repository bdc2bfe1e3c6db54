# The seconds that R's survey takes for one month's link and its standard error in every cell.
suppressMessages(library(survey))
wide <- read.csv(commandArgs(TRUE)[1], colClasses = c(area = "character"))
wide$cell <- paste(wide$state, wide$industry, wide$area)
cat(system.time({
  design <- svrepdesign(data = wide, weights = ~weight, repweights = "replicate_[0-9]+", type = "Fay", rho = 0.5,
                        combined.weights = TRUE, mse = TRUE)
  svyby(~X2016.01, ~cell, design, svyratio, denominator = ~X2015.12)
})[["elapsed"]])
