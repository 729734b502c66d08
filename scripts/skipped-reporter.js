/** A vitest reporter that names each skipped test, since the default one only counts them. */
export default class SkippedReporter {
  onTestRunEnd(modules) {
    for (const { relativeModuleId, children } of modules) {
      for (const { fullName } of children.allTests('skipped'))
        console.log(`Skipped: ${relativeModuleId} > ${fullName}`);
    }
  }
}
