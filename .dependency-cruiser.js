// The rules that need the whole import graph. ESLint's plugins for circles pass over `import type`, and this does not.

const PLANNER = '^packages/planner/src/';

/** Each may import only those before it. */
const plannerFolders = [
  'records',
  'controls',
  'cluster',
  'jobs',
  'tasks',
  'placement',
  'launches',
  'workloads',
  'recovery',
  'events',
  'views',
  'commands',
];

const inPlanner = (folders) => `${PLANNER}(${folders.join('|')})/`;

const plannerOrder = plannerFolders.map((folder, at) => ({
  name: `planner-order-${folder}`,
  comment: `A folder of the planner imports only folders before it: ${plannerFolders.join(', ')}.`,
  severity: 'error',
  from: { path: inPlanner([folder]) },
  to: { path: PLANNER, pathNot: inPlanner(plannerFolders.slice(0, at + 1)) },
}));

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    {
      name: 'no-circles',
      comment: 'Move what both files need into a file below them, or pass it in.',
      severity: 'error',
      from: {},
      to: { circular: true },
    },
    {
      name: 'no-unresolved',
      comment: 'An import that cannot be followed could hide a circle.',
      severity: 'error',
      from: {},
      to: { couldNotResolve: true },
    },
    ...plannerOrder,
    {
      name: 'planner-order-unlisted',
      comment: 'Give the folder its place in plannerFolders, in .dependency-cruiser.js.',
      severity: 'error',
      from: {},
      to: { path: `${PLANNER}[^/]+/`, pathNot: inPlanner(plannerFolders) },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    exclude: '(^|/)(node_modules|dist|generated)/',
    skipAnalysisNotInRules: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['@paceline/source', 'import', 'node', 'default'],
    },
  },
};
