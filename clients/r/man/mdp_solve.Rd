\name{mdp_solve}
\alias{mdp_solve}
\alias{solve.mdpc_model}
\alias{mdp_check}
\alias{mdp_trade_off}
\alias{mdp_simulate}
\alias{simulate.mdpc_model}
\alias{mdp_evaluate}
\alias{mdp_explain}
\alias{mdp_rules}
\alias{mdp_voi}
\alias{mdp_search}
\alias{mdp_sweep}
\title{Find, try and explain policies}
\description{
Each task gives a \link[=mdpc_result]{result}, with these among its fields.
\describe{
\item{\code{solve}}{Finds the best \code{policy}, and its \code{value} between \code{lower} and
\code{upper}. Given \code{at} or \code{data}, it has the decision in \code{at} and each one's loss in
\code{choices}. With \code{refine = TRUE}, \code{refinement} says what finer grids change.}
\item{\code{mdp_check}}{Warns of likely mistakes, and gives the size and cost of solving.}
\item{\code{mdp_trade_off}}{Traces the best objective for each level of a reward, as \code{points}.}
\item{\code{simulate}}{Follows policies through random runs: \code{rewards}, \code{by_step},
\code{shares}, and every step in \code{paths}.}
\item{\code{mdp_evaluate}}{Computes the same without sampling, and the states' \code{distribution}. With stops, it has the mean time to one in \code{viability}, and \code{quasi_stationary}.}
\item{\code{mdp_explain}}{Says why a decision is best: \code{choices}, \code{outcomes} and \code{lets}.}
\item{\code{mdp_rules}}{Finds a few simple \code{rules}, with their \code{loss}.}
\item{\code{mdp_voi}}{Gives the value of \code{perfect} information, and of each unknown in \code{partial}.}
\item{\code{mdp_search}}{Finds a good policy by simulation, where exact solving is out of reach.}
\item{\code{mdp_sweep}}{Solves many \code{scenarios}, and finds the \code{switches} of the best decision.}
}
}
\usage{
\method{solve}{mdpc_model}(a, b, ...)
mdp_solve(model, ...)
mdp_check(model, ...)
mdp_trade_off(model, reward, wanted = NULL, ...)
\method{simulate}{mdpc_model}(object, nsim = NULL, seed = NULL, ...)
mdp_simulate(model, ...)
mdp_evaluate(model, ...)
mdp_explain(model, at = NULL, ...)
mdp_rules(model, rules = NULL, ...)
mdp_voi(model, ...)
mdp_search(model, ...)
mdp_sweep(model, vary = NULL, ...)
}
\arguments{
\item{model, a, object}{From \code{\link{mdp_model}}. A \code{model} may also be its path or text.}
\item{b}{The same as the option \code{params}.}
\item{nsim, seed}{The number of runs, usually 1,000 by default, and the seed, 1 by default.}
\item{reward, wanted}{A reward's name, and \code{"less"} or \code{"more"}.}
\item{at}{A state as a named list, perhaps with \code{time}, \code{stage} and weights such as
\code{"spray:good"}; or a data frame of states.}
\item{rules}{The most rules to give.}
\item{vary}{A named list with each parameter's values. Or give \code{scenarios}, a data frame with
a row for each.}
\item{...}{The command's options, in snake case. A name that the task does not have is an error.}
}
\section{The usual options}{
\describe{
\item{\code{params}}{A named list of values; or a data frame, a file or the result of
\code{\link{mdp_fit}}. An indexed parameter takes a vector or a matrix, in order or with names.}
\item{\code{policy}}{A policy's name, a data frame, a file, or the result of \code{mdp_search}; or a
list of them.}
\item{\code{truth}}{A named list of parameters and unknowns as they are in the world only.}
\item{\code{data}, \code{by}, \code{time}, \code{column}}{Records that set the beliefs: see \code{\link{mdp_fit}}.}
\item{\code{objective}}{A line that replaces the model's objective.}
\item{\code{tolerance}, \code{time_limit}, \code{threads}, \code{steps}}{How closely, for how many
seconds, on how many cores, and for how many steps to work.}
\item{\code{out}, \code{plot}, \code{save}, \code{load}}{Files to write, and a saved solution to use.}
}
}
\value{A \link[=mdpc_result]{result}. Faults and results that have not converged are \link[=mdpc_conditions]{errors}.}
\examples{
fire <- mdp_model("std:fire")
best <- solve(fire, params = list(stay = 0.4), at = list(abundance = 6, years = 7))
best$value
best$choices
simulate(fire, 100, policy = c("optimal", "rotation"))$rewards
}
