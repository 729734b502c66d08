import { MAX_INSTANCES } from '../vocabulary.js';
import { route } from './route.js';

export const JOB_ROUTES = {
  submitJob: route('PUT', '/v1/jobs/:name', 'team', {
    summary: 'Creates a job (201) or updates it (200), from a job file in YAML or JSON.',
    request: ({ z, submitQuery, changeHeaders, jobFile }) => ({
      query: submitQuery,
      headers: changeHeaders.extend({
        'if-none-match': z.literal('*').optional().describe('Refuse if the job exists.'),
      }),
      body: jobFile,
    }),
    response: ({ submittedJob }) => submittedJob,
    statuses: [200, 201],
  }),
  planJob: route('POST', '/v1/jobs/:name/plan', 'read', {
    summary: 'Says what submitting the job file would do, and changes nothing.',
    request: ({ submitQuery, showValues, jobFile }) => ({
      query: submitQuery.extend({ showValues }),
      body: jobFile,
    }),
    response: ({ plan }) => plan,
  }),
  validateJob: route('POST', '/v1/validate', 'read', {
    summary: 'Checks a file with one job by the rules that need no cluster, and gives the job as JSON.',
    request: ({ jobFile }) => ({ body: jobFile }),
    response: ({ validJob }) => validJob,
  }),
  listJobs: route('GET', '/v1/jobs', 'read', {
    summary:
      'Lists summaries of the jobs, by name. `search`, `label`, `condition`, `pool` and `parent` narrow the list.',
    request: ({ jobsQuery }) => ({ query: jobsQuery }),
    response: ({ page, jobSummary }) => page(jobSummary),
  }),
  getJob: route('GET', '/v1/jobs/:name', 'read', {
    summary: "Gives a job's spec, status, counts of instances, rollout and last failure.",
    response: ({ job }) => job,
  }),
  listVersions: route('GET', '/v1/jobs/:name/versions', 'read', {
    summary: "Lists a job's versions, newest first, with who made each.",
    request: ({ newestFirstQuery }) => ({ query: newestFirstQuery }),
    response: ({ page, version }) => page(version),
  }),
  diffVersions: route('GET', '/v1/jobs/:name/diff', 'read', {
    summary: 'Gives the old and new values between two versions.',
    request: ({ z, integer, showValues }) => ({
      query: z.strictObject({
        from: integer(1).optional().describe('By default the version before `to`.'),
        to: integer(1).optional().describe('By default the newest.'),
        showValues,
      }),
    }),
    response: ({ versionDiff }) => versionDiff,
  }),
  getJobText: route('GET', '/v1/jobs/:name/spec', 'read', {
    summary: 'Gives a version as the text of a job file. By default it is the newest.',
    request: ({ z, integer, showValues }) => ({
      query: z.strictObject({ version: integer(1).optional(), showValues }),
    }),
    response: ({ jobText }) => jobText,
  }),
  explainJob: route('GET', '/v1/jobs/:name/why', 'read', {
    summary: 'Says why a job waits.',
    response: ({ explanation }) => explanation,
  }),
  scaleJob: route('POST', '/v1/jobs/:name/scale', 'team', {
    summary: 'Sets the number of instances. The body is like `{ "instances": 5 }`.',
    request: ({ z, changeHeaders }) => ({
      headers: changeHeaders,
      body: z.strictObject({ instances: z.int().min(0).max(MAX_INSTANCES) }),
    }),
    response: ({ job }) => job,
  }),
  planScale: route('GET', '/v1/jobs/:name/scale/plan', 'read', {
    summary: 'Says what scaling would start and stop.',
    request: ({ z, integer }) => ({ query: z.strictObject({ instances: integer(0, MAX_INSTANCES) }) }),
    response: ({ plan }) => plan,
  }),
  stopJob: route('POST', '/v1/jobs/:name/stop', 'team', {
    summary: "Kills a job's tasks and keeps the job.",
    request: ({ forceQuery, changeHeaders }) => ({ query: forceQuery, headers: changeHeaders }),
    response: ({ job }) => job,
  }),
  startJob: route('POST', '/v1/jobs/:name/start', 'team', {
    summary: 'Resumes a stopped job, or runs a finished batch job again.',
    request: ({ z, flag, changeHeaders }) => ({
      query: z.strictObject({ failed: flag.describe("Run only a batch job's failed instances again.") }),
      headers: changeHeaders,
    }),
    response: ({ job }) => job,
  }),
  triggerJob: route('POST', '/v1/jobs/:name/trigger', 'team', {
    summary: 'Fires a job that has a schedule now, and names the child.',
    request: ({ changeHeaders }) => ({ headers: changeHeaders }),
    response: ({ triggered }) => triggered,
  }),
  restartJob: route('POST', '/v1/jobs/:name/restart', 'team', {
    summary: 'Rolls a service onto fresh tasks and resumes it, or restarts one instance of any job.',
    request: ({ restartQuery, changeHeaders }) => ({ query: restartQuery, headers: changeHeaders }),
    response: ({ job }) => job,
  }),
  planRestart: route('GET', '/v1/jobs/:name/restart/plan', 'read', {
    summary: 'Says what a restart would replace and start.',
    request: ({ restartQuery }) => ({ query: restartQuery }),
    response: ({ plan }) => plan,
  }),
  killTask: route('POST', '/v1/jobs/:name/kill', 'team', {
    summary: "Kills one task, or one instance's tasks.",
    request: ({ z, integer, changeHeaders }) => ({
      query: z
        .strictObject({
          instance: integer(0).optional().describe("Kill this instance's tasks."),
          taskId: z.string().max(256).optional().describe('Kill this very task.'),
        })
        .refine(
          ({ instance, taskId }) => (instance === undefined) !== (taskId === undefined),
          'Give either instance or taskId',
        ),
      headers: changeHeaders,
    }),
    response: ({ job }) => job,
  }),
  promoteJob: route('POST', '/v1/jobs/:name/promote', 'team', {
    summary: 'Lets an update go on from its canaries to the other instances.',
    request: ({ changeHeaders }) => ({ headers: changeHeaders }),
    response: ({ job }) => job,
  }),
  rollBackJob: route('POST', '/v1/jobs/:name/rollback', 'team', {
    summary: 'Returns a job to an earlier version. The body is like `{ "version": 3 }`, and may be left out.',
    request: ({ z, rerunQuery, changeHeaders }) => ({
      query: rerunQuery,
      headers: changeHeaders,
      body: z.strictObject({ version: z.int().min(1).optional() }).nullish(),
    }),
    response: ({ job }) => job,
  }),
  planRollback: route('GET', '/v1/jobs/:name/rollback/plan', 'read', {
    summary: 'Says what a rollback would change, replace and start.',
    request: ({ rerunQuery, integer, showValues }) => ({
      query: rerunQuery.extend({ version: integer(1).optional(), showValues }),
    }),
    response: ({ plan }) => plan,
  }),
  deleteJob: route('DELETE', '/v1/jobs/:name', 'team', {
    summary: "Kills a job's tasks, and then forgets the job.",
    request: ({ forceQuery, changeHeaders }) => ({ query: forceQuery, headers: changeHeaders }),
    response: ({ job }) => job,
  }),
};
