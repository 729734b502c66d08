import type { Observer } from '@paceline/engine';

/** Calls back as each term begins, before it takes a request, unless the process has led since it started. */
export function onTakeover(act: () => void): Observer {
  let hasJustStarted = true;
  return {
    onLifecycle({ type }) {
      if (type === 'leading' && !hasJustStarted) act();
      hasJustStarted = false;
    },
  };
}
