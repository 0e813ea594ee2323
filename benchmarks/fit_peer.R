# The worker for the peers: see processes.py. Its settings are tool, seed, length, and two hints for
# the priors: the number of effects on a response, and the share of its variance that they explain.

# Each gives the inclusion probabilities, predictors by responses.
peers <- list(
  BGLR = function(X, Y, length, effects, explained) {
    s <- ncol(Y)
    term <- list(
      X = X, model = "SpikeSlab",
      inclusionProb = list(probIn = rep(effects / ncol(X), s), counts = rep(ncol(X), s)),
      # An inverse Wishart prior whose mode is the variance of one effect.
      Cov = list(type = "UN", df0 = s + 1, S0 = diag((2 * s + 2) * explained / effects, s))
    )
    fit <- BGLR::Multitrait(
      Y, list(term),
      nIter = length, burnIn = length %/% 4, thin = 2, verbose = FALSE
    )
    fit$ETA[[1]]$d
  },
  susieR = function(X, Y, length, effects, explained) {
    most <- max(10, ceiling(1.5 * effects))
    X <- unname(X) # It fails on names if, to save time, it is asked for no credible sets.
    apply(Y, 2, function(y) {
      susieR::susie_get_pip(susieR::susie(X, y, L = most, max_iter = length, coverage = NULL))
    })
  },
  BayesSUR = function(X, Y, length, effects, explained) {
    fit <- BayesSUR::BayesSUR(
      Y = Y, X = X, nIter = length, burnin = length %/% 2, nChains = 2, gammaInit = "0",
      maxThreads = 1, outFilePath = getwd()
    )
    as.matrix(BayesSUR::getEstimator(fit, estimator = "gamma"))
  },
  atlasqtl = function(X, Y, length, effects, explained) {
    fit <- atlasqtl::atlasqtl(Y, X, p0 = c(effects, 4 * effects), maxit = length, verbose = 0)
    # It drops copies of a predictor.
    pip <- matrix(0, ncol(X), ncol(Y), dimnames = list(colnames(X), NULL))
    pip[rownames(fit$gam_vb), ] <- fit$gam_vb
    pip
  }
)

memory_mib <- function(field) {
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

read_table <- function(name, samples) {
  file <- paste0(name, ".bin")
  values <- readBin(file, "double", file.size(file) / 8)
  dim(values) <- c(samples, length(values) / samples)
  values
}

# Takes the covariates out and scales, as bsur does by itself.
prepared <- function(values, covariates, prefix) {
  values <- scale(qr.resid(qr(cbind(1, covariates)), values))
  values[is.nan(values)] <- 0
  colnames(values) <- paste0(prefix, seq_len(ncol(values)))
  values
}

arguments <- commandArgs(trailingOnly = TRUE)
settings <- as.list(setNames(sub(".*=", "", arguments[-1]), sub("=.*", "", arguments[-1])))
setwd(arguments[1]) # BGLR and BayesSUR write files of their own.
invisible(loadNamespace(settings$tool))
samples <- scan("shape.txt", quiet = TRUE)[1]
covariates <- read_table("covariates", samples)
X <- prepared(read_table("X", samples), covariates, "x")
Y <- prepared(read_table("Y", samples), covariates, "y")
set.seed(as.integer(settings$seed))

invisible(gc())
start_mib <- memory_mib("VmRSS")
time <- system.time(pip <- peers[[settings$tool]](
  X, Y, as.integer(settings$length), as.numeric(settings$effects), as.numeric(settings$explained)
))
writeLines(sprintf(
  '{"cpu": %f, "wall": %f, "peak_mib": %f, "start_mib": %f}',
  time[["user.self"]] + time[["sys.self"]], time[["elapsed"]], memory_mib("VmHWM"), start_mib
), "measured.json")
stopifnot(dim(pip) == c(ncol(X), ncol(Y)), is.finite(pip))
writeBin(as.double(pip), "pip.bin")
