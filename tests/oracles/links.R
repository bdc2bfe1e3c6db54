# Links and Fay standard errors from R's survey package, for tests/business/test_against_oracles.py.
# From the project's root, with stratune on the PATH:  Rscript tests/oracles/links.R
suppressMessages(library(survey))
set.seed(2027)
n <- 90
units <- data.frame(unit = sprintf("u%02d", 1:n), area = sample(c("a", "b", "c"), n, TRUE), size_class = rep(1:4, c(31, 30, 20, 9)))
units$weight <- c(25.5, 8.25, 2.5, 1)[units$size_class]
y0 <- ceiling(c(5, 30, 150, 900)[units$size_class] * runif(n, 0.5, 1.5))
y1 <- pmax(1, round(y0 * rlnorm(n, 0.01, 0.1)))
y2 <- pmax(1, round(y1 * rlnorm(n, -0.01, 0.1)))
long <- rbind(cbind(units, period = 0, jobs = y0), cbind(units, period = 1, jobs = y1), cbind(units, period = 2, jobs = y2))
census <- data.frame(area = c("a", "b", "c"), period = 0, jobs = c(9000, 7000, 8000))

folder <- tempfile()
dir.create(folder)
at <- function(name) file.path(folder, name)
write.csv(long, at("sample.csv"), row.names = FALSE)
write.csv(census, at("census.csv"), row.names = FALSE)
system2("stratune", c("estimate", at("sample.csv"), "--census", at("census.csv"), "--id unit --value jobs --cells area",
                      "--method design-weights --stratum size_class --replicates 16 --replicate-weights --no-report --out", at("out")))
replicates <- subset(read.csv(at("out/replicates.csv")), period == 1)
replicates <- as.matrix(replicates[match(units$unit, replicates$unit), -(1:2)])

wide <- cbind(units, y0, y1, y2)
plain <- svydesign(ids = ~1, strata = ~size_class, weights = ~weight, data = wide)
fay <- svrepdesign(data = wide, weights = ~weight, repweights = replicates, type = "Fay", rho = 0.5,
                   combined.weights = TRUE, mse = TRUE)
levels_in <- function(w, area, period) sum((w * wide[[period]])[wide$area == area]) / sum((w * y0)[wide$area == area])
level <- function(w, areas, period) sum(sapply(areas, function(a) census$jobs[census$area == a] * levels_in(w, a, period)))
answers <- lapply(list(a = "a", b = "b", c = "c", all = c("a", "b", "c")), function(areas) {
  part <- subset(plain, area %in% areas)
  list(
    links = c(coef(svyratio(~y1, ~y0, part)), coef(svyratio(~y2, ~y1, part))),
    level_se = SE(withReplicates(fay, function(w, data) level(w, areas, "y2"))),
    change_se = SE(withReplicates(fay, function(w, data) level(w, areas, "y2") - level(w, areas, "y1")))
  )
})
jsonlite::write_json(list(sample = long, census = census, answers = answers), "tests/oracles/links.json",
                     dataframe = "columns", digits = NA, auto_unbox = TRUE)
