# Ratios, percent changes and averages from R's survey package, on stratune's replicate weights.
# Run in this folder, with the Python that has stratune: Rscript release.R python
library(survey)
library(jsonlite)

set.seed(17)
units <- data.frame(unit = sprintf("u%02d", 1:24), area = c("a", "b"), stratum = rep(1:3, each = 8))
units$weight <- c(12, 5, 2)[units$stratum]
periods <- c("2015-12", sprintf("2016-%02d", 1:12))
hours <- c(200, 700, 3000)[units$stratum] * runif(24, 0.6, 1.4)
rate <- runif(24, 15, 40)
sample <- NULL
for (period in periods) {
  hours <- hours * exp(rnorm(24, 0.01, 0.06))
  sample <- rbind(sample, cbind(units, period, hours = round(hours), pay = round(hours * rate * runif(24, 0.9, 1.1))))
}
census <- data.frame(area = c("a", "b"), period = periods[1], hours = c(49000, 46000), pay = c(1.3e6, 1.25e6))

work <- tempfile()
dir.create(work)
files <- file.path(work, c("sample.csv", "census.csv", "out"))
write.csv(sample, files[1], row.names = FALSE)
write.csv(census, files[2], row.names = FALSE)
system2(commandArgs(TRUE)[1], c(
  "-m stratune estimate", files[1], "--census", files[2], "--id unit --value hours,pay --cells area",
  "--method design-weights --stratum stratum --replicates 16 --replicate-weights --no-report --out", files[3]
), stdout = FALSE)
weights <- subset(read.csv(file.path(files[3], "replicates.csv")), variable == "hours" & period == periods[2])
weights <- as.matrix(weights[match(units$unit, weights$unit), grep("^replicate_", names(weights))])

# Every unit reports, so a cell's level is its benchmark times the ratio of two weighted totals.
wide <- units
for (t in 0:12) for (name in c("hours", "pay")) for (area in c("a", "b")) {
  wide[[paste0(name, t, area)]] <- sample[[name]][sample$period == periods[t + 1]] * (units$area == area)
}
design <- svrepdesign(data = wide, repweights = weights, weights = ~weight, type = "Fay", rho = 0.5, mse = TRUE)
totals <- svytotal(reformulate(setdiff(names(wide), names(units))), design, return.replicates = TRUE)

answers <- NULL
for (areas in list("a", "b", c("a", "b"))) {
  level <- function(name, times) {
    terms <- outer(times, areas, function(t, area) {
      sprintf("%.0f * %s%d%s / %s0%s", census[[name]][match(area, census$area)], name, t, area, name, area)
    })
    sprintf("((%s) / %d)", paste(terms, collapse = " + "), length(times))
  }
  for (variable in c("hours", "pay", "hourly_pay")) {
    figure <- function(times) {
      if (variable == "hourly_pay") sprintf("(%s / %s)", level("pay", times), level("hours", times)) else level(variable, times)
    }
    percent <- function(now, then) sprintf("100 * (%s / %s - 1)", figure(now), figure(then))
    asked <- rbind(
      c("levels", "2016-07", NA, "level", figure(7)),
      c("changes", "2016-12", 1, "percent_change", percent(12, 11)),
      c("changes", "2016-12", 3, "percent_change", percent(12, 9)),
      c("changes", "2016-12", 12, "percent_change", percent(12, 0)),
      c("changes", "2016-05", 3, "change", paste(figure(5), "-", figure(2))),
      c("averages", "2016-Q2", 3, "level", figure(4:6)),
      c("averages", "2016-Q3", 3, "percent_change", percent(7:9, 4:6)),
      c("averages", "2016", 12, "level", figure(1:12))
    )
    for (row in seq_len(nrow(asked))) {
      found <- svycontrast(totals, str2lang(asked[row, 5]))
      answers <- rbind(answers, data.frame(
        area = if (length(areas) == 1) areas else NA, variable, table = asked[row, 1], period = asked[row, 2],
        span = as.integer(asked[row, 3]), figure = asked[row, 4], value = coef(found)[[1]], se = SE(found)[[1]]
      ))
    }
  }
}
rownames(sample) <- NULL
write_json(list(sample = sample, census = census, answers = answers), "release.json", dataframe = "columns", digits = I(15), na = "null")
