// Gives every workspace the targets `test`, `lint` and `typecheck`. nx.json says what they need and when they rerun.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listWorkspaces, rootFolder } from './workspaces.js';

/** These change often and few tests read them, so each is an input only of the projects whose tests name it. */
const DOCUMENTS = {
  docs: 'docs/**/*',
  schemas: 'schemas/**/*',
  deploy: 'deploy/**/*',
  README: 'README.md',
  CHANGELOG: 'CHANGELOG.md',
};

export const name = 'paceline';

export const createNodes = [
  '**/package.json',
  () =>
    listWorkspaces().map((workspace) => [
      `${workspace.path}/package.json`,
      { projects: { [workspace.path]: projectOf(workspace) } },
    ]),
];

function projectOf({ name, path, folder, devDependencies = {} }) {
  const hasSource = existsSync(join(folder, 'src'));
  const otherCode = codeIn(hasSource ? `${path}/test` : path);
  const testText = otherCode.map((file) => readFileSync(join(rootFolder, file), 'utf8')).join('\n');
  const documents = Object.entries(DOCUMENTS).filter(([word]) => testText.includes(word));
  // The scheduler's own tests use test-programs, so that project cannot itself depend on the scheduler.
  const startsScheduler = '@paceline/test-programs' in devDependencies && name !== '@paceline/scheduler';

  return {
    implicitDependencies: startsScheduler ? ['@paceline/scheduler'] : [],
    namedInputs: { documents: documents.map(([, files]) => `{workspaceRoot}/${files}`) },
    targets: {
      test: {
        command: `vitest run --passWithNoTests ${path}/`,
        // nx would turn colour on, and the programs that tests start would inherit that.
        options: { env: { FORCE_COLOR: '0' } },
      },
      lint: { command: `depcruise --output-type err-long ${path} && eslint ${path}` },
      typecheck: {
        command: hasSource
          ? `tsc --project ${path} --noEmit --rootDir . --customConditions @paceline/source`
          : // Tests and scripts carry no annotations, so only their syntax can be checked.
            `tsc --ignoreConfig --noEmit --noCheck --noResolve --allowJs ${otherCode.join(' ')}`,
      },
    },
  };
}

function codeIn(path) {
  const folder = join(rootFolder, path);
  return (existsSync(folder) ? readdirSync(folder, { recursive: true }) : [])
    .filter((file) => /\.(tsx?|m?js)$/.test(file) && !file.includes('node_modules/'))
    .map((file) => `${path}/${file}`)
    .sort();
}
