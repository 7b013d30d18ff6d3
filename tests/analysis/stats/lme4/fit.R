# Records lme4's fits of the fixed data set. It needs Debian's r-cran-lme4 and r-cran-jsonlite.
# From the project's root:
#   python -m tests.analysis.stats.crossed | Rscript tests/analysis/stats/lme4/fit.R \
#     > tests/analysis/stats/lme4/figures.json
suppressMessages(library(lme4))
d <- read.csv(file("stdin"))
d$x <- d$c - 0.5
d$level <- (d$level - mean(d$level)) / 10  # glmer converges badly in the level's own unit

figures <- function(fit) {
  stopifnot(!isSingular(fit), is.null(fit@optinfo$conv$lme4$messages))
  random <- as.data.frame(VarCorr(fit))
  groups <- sub(".", ":", sub("\\.[0-9]$", "", tolower(random$grp)), fixed = TRUE)
  sloped <- random$var1 %in% "level"
  unit <- ifelse(names(fixef(fit)) == "level", 10, 1)
  list(
    estimates = unname(fixef(fit)) / unit,
    errors = unname(coef(summary(fit))[, "Std. Error"]) / unit,
    deviations = as.list(setNames(
      random$sdcor / ifelse(sloped, 10, 1), paste0(groups, ifelse(sloped, ":level", ""))
    ))
  )
}

logistic <- glmer(
  answer ~ x + level + (1 | participant) + (1 | participant:c) + (0 + level | participant) +
    (1 | motion) + (1 | motion:c) + (0 + level | motion),
  d, binomial, control = glmerControl(optimizer = "bobyqa")
)
linear <- lmer(
  rating ~ x + (1 | participant) + (1 | participant:c) + (1 | motion) + (1 | motion:c), d
)
cat(jsonlite::toJSON(list(
  lme4 = as.character(packageVersion("lme4")), R = as.character(getRversion()),
  sums = c(sum(d$answer), sum(d$rating)), logistic = figures(logistic), linear = figures(linear)
), auto_unbox = TRUE, digits = 6, pretty = TRUE), "\n", sep = "")
