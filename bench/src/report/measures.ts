export interface Measure {
  readonly label: string;
  readonly unit: string;
  /** Without one the figure only describes the run, and `compare` does not judge it. */
  readonly better?: 'higher' | 'lower';
}

/** What the target `stall` does to a large service, in the order in which it does so. */
export const OPERATION_LABELS = {
  scaleUp: 'Scaling up by one',
  scaleDown: 'Scaling down by one',
  update: 'Updating',
  restart: 'Restarting',
  reconciliation: 'A full reconciliation',
  halve: 'Scaling down by half',
  fleetStop: 'A fleet stop',
  stop: 'Stopping',
  delete: 'Deleting',
} as const;

export type OperationName = keyof typeof OPERATION_LABELS;

export const OPERATION_NAMES = Object.keys(OPERATION_LABELS) as OperationName[];

const MEASURES_OF_AN_OPERATION = {
  HoldMs: { label: 'longest hold', unit: 'ms', better: 'lower' },
  HoldCpuMs: { label: 'by CPU time', unit: 'ms' },
  HoldWithGcMs: { label: 'with garbage collection', unit: 'ms' },
  ReachSeconds: { label: 'reaching every task', unit: 's' },
} as const satisfies Record<string, Measure>;

const OPERATION_MEASURES = Object.fromEntries(
  OPERATION_NAMES.flatMap((operation) =>
    Object.entries(MEASURES_OF_AN_OPERATION).map(([name, measure]): [string, Measure] => [
      `${operation}${name}`,
      { ...measure, label: `${OPERATION_LABELS[operation]}: ${measure.label}` },
    ]),
  ),
) as Record<`${OperationName}${keyof typeof MEASURES_OF_AN_OPERATION}`, Measure>;

/** Everything that a round can report, in the order of the table's rows. */
export const MEASURES = {
  tasksPerSecond: { label: 'Tasks a second', unit: '', better: 'higher' },
  launchesPerSecond: { label: 'Launches a second', unit: '', better: 'higher' },
  cpuUsPerTask: { label: 'CPU a task', unit: 'µs', better: 'lower' },
  mainThreadUsPerTask: { label: 'Main-thread CPU a task', unit: 'µs', better: 'lower' },
  peakMemoryMiB: { label: 'Peak memory', unit: 'MiB', better: 'lower' },
  wallSeconds: { label: 'Wall time', unit: 's' },
  acceptP50Ms: { label: 'Offer to ACCEPT, median', unit: 'ms', better: 'lower' },
  acceptP99Ms: { label: 'Offer to ACCEPT, p99', unit: 'ms', better: 'lower' },
  apiP50Ms: { label: 'API read, median', unit: 'ms', better: 'lower' },
  apiP99Ms: { label: 'API read, p99', unit: 'ms', better: 'lower' },
  apiReadsPerSecond: { label: 'API reads a second', unit: '' },
  submitSeconds: { label: 'Submitting the jobs', unit: 's' },
  takeoverSeconds: { label: 'Failure to next launch', unit: 's', better: 'lower' },
  frozenTakeoverSeconds: { label: 'Freeze to next launch', unit: 's', better: 'lower' },
  reconcileSeconds: { label: 'Failure to all reconciled', unit: 's', better: 'lower' },
  idleCpuPercent: { label: 'CPU while nothing fits', unit: '% of a core', better: 'lower' },
  firingMs: { label: 'Due to the last child stored', unit: 'ms', better: 'lower' },
  restingCpuPercent: { label: 'CPU between firings', unit: '% of a core', better: 'lower' },
  victimSearchMs: { label: 'Choosing victims, longest hold', unit: 'ms', better: 'lower' },
  victimSearchCpuMs: { label: 'The same by CPU time', unit: 'ms' },
  gangStartMs: { label: 'Room freed to the whole gang running', unit: 'ms', better: 'lower' },
  startMs: { label: 'Submission to launch', unit: 'ms', better: 'lower' },
  ...OPERATION_MEASURES,
  memoryGrowth: { label: 'Memory, last quarter against the third', unit: '×', better: 'lower' },
  storeGrowth: { label: 'Database, last quarter against the third', unit: '×', better: 'lower' },
  storeMiB: { label: 'Database size', unit: 'MiB', better: 'lower' },
  traceMiB: { label: 'Trace size', unit: 'MiB' },
  bytesPerTask: { label: 'Bytes a task', unit: '' },
  rescinds: { label: 'Offers rescinded', unit: '' },
  postgresUsPerTask: { label: "PostgreSQL's CPU a task", unit: 'µs', better: 'lower' },
  masterUsPerTask: { label: "The master's CPU a task", unit: 'µs' },
  masterBusyPercent: { label: 'The master was busy', unit: '% of the time' },
} as const satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;

export const MEASURE_NAMES = Object.keys(MEASURES) as MeasureName[];
