# The tutorial runs, and gives the command's numbers.
grDevices::pdf(NULL)
source(system.file("doc", "mdpc.R", package = "mdpc"), local = TRUE)
grDevices::dev.off()

words <- mdpc:::command()
folder <- tempfile()
dir.create(folder)
run <- function(line, ...) {
  all <- c(words[-1], strsplit(line, " ")[[1]], ..., "--json")
  jsonlite::fromJSON(processx::run(words[1], all, wd = folder)$stdout)
}

expect_identical(burning$value, run("solve std:fire --set stay=0.4")$value)
simulated <- run("simulate std:fire --set stay=0.4 --policy optimal --policy rotation --runs 500")
expect_identical(trial$rewards$mean[1:2], simulated$policies$rewards$extant$mean)

solved <- run("solve std:mallard --time year --data", mdp_example("simulated-survey.csv"))
expect_equal(season$choices$loss, solved$at$choices[[1]]$loss, tolerance = 1e-12)
expect_equal(weights$beliefs$weight[1], solved$beliefs$mortality$additive, tolerance = 1e-12)

records <- c("--by", "sow", "--time", "parity", "--data")
file <- mdp_example("simulated-litters.csv")
run("fit std:litter-size --out herd.csv --estimate", paste(unknown, collapse = ","), records, file)
run("update std:litter-size --params herd.csv --out sows.csv", records, file)
ranking <- run(
  "rank std:sow --params herd.csv --column potential=effect",
  "--at", "stage=suckling,method=insemination,diseased=false", records, "sows.csv"
)$ranking
expect_identical(cull$ranking$sow, as.integer(ranking$name))
expect_identical(cull$ranking$retention, ranking$retention)
