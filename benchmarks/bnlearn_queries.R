# Rscript bnlearn_queries.R NETWORK.bif WORK ARGUMENT
# Prints the best time of one piece of work: "sample" or "score" for a number of rows, or
# "tables" or "graph" for EM on a CSV file whose gaps are empty.
library(bnlearn)
arguments <- commandArgs(trailingOnly = TRUE)
network <- read.bif(arguments[1])
if (arguments[2] %in% c("sample", "score")) {
  data <- rbn(network, as.integer(arguments[3]))
} else {
  data <- read.csv(arguments[3], colClasses = "character", na.strings = "", check.names = FALSE)
  for (node in names(data)) {
    data[[node]] <- factor(data[[node]], dimnames(network[[node]]$prob)[[1]])
  }
}
# Without a prior its EM meets rows of probability 0, and stops with an error.
work <- switch(arguments[2],
  sample = function() rbn(network, nrow(data)),
  score = function() logLik(network, data, by.sample = TRUE),
  tables = function() bn.fit(bn.net(network), data, method = "hard-em", fit = "bayes"),
  graph = function() structural.em(data, maximize.args = list(maxp = 4), fit = "bayes")
)
times <- c()
while (sum(times) < 0.5) {
  start <- Sys.time()
  suppressWarnings(work())
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), "\n")
