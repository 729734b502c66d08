// One small job in each format, for the tests of the converters.
export const chronos = (fields = {}) => ({
  name: 'nightly report',
  command: './report',
  schedule: 'R/2027-01-15T02:30:00Z/PT6H',
  ...fields,
});

export const metronome = (run = {}, fields = {}) => ({
  id: 'prod.report',
  run: { cmd: './report', cpus: 0.5, mem: 64, disk: 0, ...run },
  ...fields,
});

export const cook = (fields = {}) => ({
  name: 'fit',
  uuid: '0a1b2c3d-1111-4222-8333-444455556666',
  command: './fit',
  cpus: 2,
  mem: 512,
  max_retries: 3,
  ...fields,
});

export const aurora = (fields = {}, task = {}) => ({
  cluster: 'east',
  role: 'shop',
  environment: 'prod',
  name: 'cart',
  task: {
    processes: [{ name: 'main', cmdline: './cart' }],
    resources: { cpu: 1, ram: 2 ** 28, disk: 2 ** 30 },
    ...task,
  },
  ...fields,
});
