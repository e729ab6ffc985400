\name{mdp_fit}
\alias{mdp_fit}
\alias{mdp_update}
\alias{update.mdpc_model}
\alias{mdp_rank}
\title{Learn from records}
\description{
\code{mdp_fit} gives \code{estimates} of parameters, and with \code{posterior = TRUE} also
\code{draws}. \code{update} gives the \code{records} with the beliefs at each row, the last
\code{beliefs}, and the best decision \code{now}. \code{mdp_rank} gives each animal's decision and
retention pay-off, as \code{ranking}.
}
\usage{
mdp_fit(model, data, estimate, ...)
\method{update}{mdpc_model}(object, data, ...)
mdp_update(model, data, ...)
mdp_rank(model, data, ...)
}
\arguments{
\item{model, object}{From \code{\link{mdp_model}}.}
\item{data}{A data frame or a file, with a row for each step. \code{NA} is a value that was not recorded.}
\item{estimate}{The names of the parameters to estimate.}
\item{...}{The \link[=mdp_solve]{usual options}. \code{by} and \code{time} name the columns of the
animal and the time. \code{column} is a named list, with the heading for each of the model's names
that the records spell otherwise.}
}
\value{A \link[=mdpc_result]{result}.}
\examples{
survey <- read.csv(mdp_example("simulated-survey.csv"))
update(mdp_model("std:mallard"), survey, time = "year")$beliefs
}
