// Every rule about who may import what. ESLint's plugins for circles pass over `import type`, and this does not.
import { posix } from 'node:path';
import { listWorkspaces } from './scripts/workspaces.js';

/** The projects, or single entry points, that each project's source may import. One that is not listed may import none. */
const mayImport = {
  core: ['mesos/codec'],
  'fake-master': ['mesos/codec', 'mesos/errors', 'mesos/wire'],
  trace: ['mesos/codec', 'mesos/errors', 'core', 'text'],
  taskbuilder: ['mesos/codec', 'mesos/wire', 'core'],
  jobspec: ['taskbuilder'],
  settings: ['jobspec/units'],
  api: ['core', 'jobspec', 'fleet', 'text'],
  planner: ['mesos/codec', 'core', 'taskbuilder', 'jobspec', 'fleet', 'settings', 'text'],
  engine: ['mesos', 'core', 'taskbuilder', 'acker', 'planner', 'settings', 'text'],
  store: ['jobspec', 'planner', 'engine', 'text'],
  scheduler: [
    ...['mesos', 'core', 'taskbuilder', 'jobspec', 'fleet', 'fake-master', 'trace'],
    ...['api', 'planner', 'engine', 'store', 'settings', 'text'],
  ],
  console: ['api', 'text'],
  bench: ['mesos', 'taskbuilder', 'jobspec', 'fake-master', 'trace', 'api', 'loopback', 'text'],
  'example-framework': ['mesos', 'core', 'taskbuilder', 'acker'],
};

/** The same, for `import type` alone. */
const mayImportTypes = {
  planner: ['api', 'mesos/wire'],
  console: ['jobspec', 'fleet'],
};

/** The folders of the `paceline` program, and the others that each may import. */
const programFolders = {
  common: [],
  server: ['common'],
  'fleet-daemon': ['common'],
  cli: ['common', 'server', 'fleet-daemon'],
};

const workspaces = listWorkspaces();
const inProject = ({ path }) => `^${path}/`;
const anyProject = workspaces.map(inProject);
const inLibrary = (name) => `^node_modules/(@types/)?${name}/`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

/** The files behind names such as `core` and `mesos/codec`. */
function filesOf(names) {
  return names.flatMap((name) => {
    const [project, entry] = name.split('/');
    const workspace = workspaces.find((other) => other.name === `@paceline/${project}`);
    if (entry === undefined) return workspace ? [inProject(workspace)] : [];
    const target = workspace?.exports[`./${entry}`];
    return target ? [`^${posix.join(workspace.path, target['@paceline/source'] ?? target)}$`] : [];
  });
}

function filesDeclaredIn(dependencies) {
  const names = Object.keys(dependencies);
  return [...workspaces.filter(({ name }) => names.includes(name)).map(inProject), ...names.map(inLibrary)];
}

function rulesOf(workspace) {
  const { path, dependencies = {}, devDependencies = {} } = workspace;
  const name = posix.basename(workspace.name);
  const [own, source] = [inProject(workspace), { path: `^${path}/src/` }];
  const [values, types] = [mayImport[name] ?? [], mayImportTypes[name] ?? []];
  const declared = filesDeclaredIn({ ...dependencies, ...devDependencies });
  const boundary = `By .dependency-cruiser.js, ${name} may import ${values.join(', ') || 'no other project'}`;
  return [
    forbid(`boundary-${name}`, `${boundary}.`, source, {
      path: anyProject,
      pathNot: [own, ...filesOf([...values, ...types])],
    }),
    forbid(`types-only-${name}`, `${boundary}, and only the types of ${types.join(', ')}.`, source, {
      path: anyProject,
      pathNot: [own, ...filesOf(values)],
      dependencyTypesNot: ['type-only'],
    }),
    forbid(`undeclared-in-source-${name}`, `Add it to "dependencies" in ${path}/package.json.`, source, {
      path: [...anyProject, '^node_modules/'],
      // The console's bundle holds all that it imports, so it needs nothing at run time.
      pathNot: [own, ...(name === 'console' ? declared : filesDeclaredIn(dependencies))],
    }),
    forbid(
      `undeclared-in-tests-${name}`,
      `Add it to "devDependencies" in ${path}/package.json, so that nx reruns these tests when it changes.`,
      { path: own, pathNot: source.path },
      { path: anyProject, pathNot: [own, ...declared] },
    ),
    forbid(
      `relative-import-${name}`,
      'Import another project by its name.',
      { path: own },
      { path: anyProject, pathNot: own, dependencyTypes: ['local'] },
    ),
  ];
}

const inProgram = (folders) => `^apps/scheduler/src/(${folders.join('|')})/`;

const programOrder = Object.entries(programFolders).map(([folder, others]) =>
  forbid(
    `program-${folder}`,
    `${folder}/ may import ${others.join(', ') || 'no other folder'}. Move what both need to common/.`,
    { path: inProgram([folder]) },
    { path: inProgram(['[^/]+']), pathNot: inProgram([folder, ...others]) },
  ),
);

const PLANNER = '^packages/planner/src/';

/** Each may import only those before it. */
const plannerFolders = [
  'records',
  'controls',
  'cluster',
  'pools',
  'jobs',
  'tasks',
  'secrets',
  'volumes',
  'placement',
  'launches',
  'workloads',
  'recovery',
  'events',
  'views',
  'commands',
];

const inPlanner = (folders) => `${PLANNER}(${folders.join('|')})/`;

const plannerOrder = plannerFolders.map((folder, at) =>
  forbid(
    `planner-order-${folder}`,
    `A folder of the planner imports only folders before it: ${plannerFolders.join(', ')}.`,
    { path: inPlanner([folder]) },
    { path: PLANNER, pathNot: inPlanner(plannerFolders.slice(0, at + 1)) },
  ),
);

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    forbid('no-circles', 'Move what both files need into a file below them, or pass it in.', {}, { circular: true }),
    forbid('no-unresolved', 'An import that cannot be followed could hide a circle.', {}, { couldNotResolve: true }),
    forbid(
      'no-tests-in-source',
      'Only tests may import test helpers.',
      { path: '/src/' },
      { path: ['^test/', '^(packages|apps)/[^/]+/test/'] },
    ),
    ...workspaces.flatMap(rulesOf),
    forbid(
      'belongs-to-the-apps',
      'A package leaves logs, metrics and flags to the program that uses it.',
      { path: '^packages/[^/]+/src/' },
      { path: ['pino', 'prom-client', 'commander'].map(inLibrary) },
    ),
    forbid(
      'threads-belong-to-the-apps',
      'Among the packages, only the store starts a thread.',
      { path: '^packages/(?!store/)[^/]+/src/' },
      { path: inLibrary('piscina') },
    ),
    ...programOrder,
    ...plannerOrder,
    forbid(
      'planner-order-unlisted',
      'Give the folder its place in plannerFolders, in .dependency-cruiser.js.',
      {},
      { path: `${PLANNER}[^/]+/`, pathNot: inPlanner(plannerFolders) },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    exclude: '^(?!node_modules/).*/(dist|generated)/',
    doNotFollow: 'node_modules',
    skipAnalysisNotInRules: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['@paceline/source', 'import', 'node', 'default'],
    },
  },
};
