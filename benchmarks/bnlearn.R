# Rscript bnlearn.R DATA N_COLUMNS SEARCH SCORE MAX_PARENTS
# Prints "ready", then the best time of the search alone, then one edge a line.
arguments <- commandArgs(trailingOnly = TRUE)
bytes <- as.integer(readBin(arguments[1], "raw", file.size(arguments[1])))
columns <- as.data.frame(matrix(bytes, ncol = as.integer(arguments[2]), byrow = TRUE))
data <- as.data.frame(lapply(columns, function(codes) factor(codes, levels = 0:max(codes, 1))))
names(data) <- paste0("v", seq_along(data) - 1)
options <- list(data)
if (arguments[3] != "chow.liu") {
  options <- c(options, score = arguments[4], maxp = as.integer(arguments[5]))
  if (arguments[4] == "bde") options$iss <- 5
}
search <- getExportedValue("bnlearn", arguments[3])
cat("ready\n")
flush(stdout())
times <- c()
while (sum(times) < 0.5) {
  start <- Sys.time()
  network <- suppressWarnings(do.call(search, options))
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), "\n")
write.table(network$arcs, quote = FALSE, row.names = FALSE, col.names = FALSE)
