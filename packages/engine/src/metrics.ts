// What the engine counts and times. Each key is a Prometheus metric's name, and the manual's table comes from here too.

/** A metric shows one field of `Counters`, or one for each value of its label `result`. */
export const COUNTERS = {
  offers_total: { field: 'offers', help: 'Offers received from Mesos.' },
  rescinds_total: { field: 'rescinds', help: 'Offers that Mesos took back.' },
  offers_declined_total: { field: 'offersDeclined', help: 'Offers that the scheduler declined.' },
  decline_call_failures_total: { field: 'failedDeclineCalls', help: 'DECLINE calls that failed.' },
  tasks_launched_total: { field: 'tasksLaunched', help: 'Tasks sent to Mesos.' },
  build_failures_total: { field: 'failedBuilds', help: 'Batches of tasks that a worker failed to build.' },
  launch_calls_total: { results: { success: 'launchCalls', failure: 'failedLaunchCalls' }, help: 'ACCEPT calls.' },
  kill_calls_total: { results: { success: 'killCalls', failure: 'failedKillCalls' }, help: 'KILL calls.' },
  commits_total: { results: { success: 'commits', failure: 'failedCommits' }, help: 'Commits to the store.' },
  acks_total: {
    results: { sent: 'acksSent', failed: 'acksFailed', deduplicated: 'acksDeduplicated', dropped: 'acksDropped' },
    help: 'Acknowledgements of status updates. Each attempt that fails is counted.',
  },
  updates_from_unknown_agents_total: {
    field: 'updatesFromUnknownAgents',
    help: 'Status updates from an agent whose host name the scheduler does not know.',
  },
  readiness_probes_total: {
    results: { answered: 'answeredProbes', unanswered: 'unansweredProbes' },
    help: "The scheduler's own readiness probes of tasks with Docker or a custom executor.",
  },
  disconnects_total: { field: 'disconnects', help: 'Times that the event stream from the master was lost.' },
  resubscriptions_total: { field: 'resubscriptions', help: 'Times that the scheduler subscribed again.' },
  lost_agents_total: { field: 'lostAgents', help: 'Agents that Mesos reported lost.' },
  lost_executors_total: { field: 'lostExecutors', help: 'Executors that Mesos reported lost.' },
  executor_messages_total: { field: 'executorMessages', help: 'Messages from executors. They are only logged.' },
} as const satisfies Record<`${string}_total`, ({ field: string } | { results: object }) & { help: string }>;

/** Histograms, each fed by `Observer.onTiming`. */
export const TIMINGS = {
  offers_handling_seconds: { timing: 'offers', help: 'The time to handle one OFFERS event.' },
  update_handling_seconds: {
    timing: 'update',
    help: 'The time to handle one status update, as the mean of each batch.',
  },
  message_handling_seconds: { timing: 'message', help: "The time to handle an executor's message." },
  offer_to_accept_seconds: { timing: 'offer-to-accept', help: 'The time from an offer to the ACCEPT that spends it.' },
  build_seconds: { timing: 'build', help: 'The time to build one batch of tasks, including the trip to its worker.' },
  commit_seconds: { timing: 'commit', help: 'The time that one commit to the store takes.' },
} as const satisfies Record<`${string}_seconds`, { timing: string; help: string }>;

type ValueOf<Table> = Table[keyof Table];
type FieldOf<Row> = Row extends { results: infer Fields }
  ? ValueOf<Fields>
  : Row extends { field: infer F }
    ? F
    : never;

export type Timing = ValueOf<typeof TIMINGS>['timing'];

/** Totals since the process started. `updates` is by Mesos' state. */
export type Counters = Record<FieldOf<ValueOf<typeof COUNTERS>>, number> & { readonly updates: Map<string, number> };
