\name{mdp_model}
\alias{mdp_model}
\alias{mdpc}
\alias{mdpc-package}
\alias{print.mdpc_model}
\alias{mdp_example}
\title{A Markov decision process, written as equations}
\description{
Reads a model and signals its errors, with the lines that are at fault. Each task reads a file
again, so edits count. \code{vignette("mdpc")} works through three studies.
}
\usage{
mdp_model(path = NULL, text = NULL, tables = NULL)
mdp_example(name)
}
\arguments{
\item{path}{A \code{.mdp} file, or a standard model such as \code{"std:fire"}. Several lines are
taken for \code{text}. Beside \code{text}, it says where imports are looked for.}
\item{text}{The model itself, as one string or as lines.}
\item{tables}{A named list of data frames, in place of the files that the model names after
\code{from}.}
\item{name}{One of the tutorials' files, such as \code{"simulated-litters.csv"}.}
}
\value{
A model for the \link[=mdp_solve]{tasks}, with its \code{description}, and a data frame
\code{parts} of its parameters, states, actions, rewards and policies. \code{mdp_example} gives a path.
}
\examples{
pest <- mdp_model("
  state pests in 0..3
  action spray in bool
  random grows ~ bernoulli(0.4)
  next pests = if spray then 0 else min(pests + grows, 3)
  reward cost = pests + 2 * spray
  minimize total cost, discount 0.8
")
as.data.frame(solve(pest))
}
