import { Plus } from "lucide-react";
import { useState } from "react";
import { useDraft } from "../../draft/draft.js";
import { href, useRoute } from "../../shell/route.js";
import { Button } from "../../ui/controls.js";
import { PageHead, Tabs } from "../../ui/surfaces.js";
import { JsonTab } from "./json.js";
import { RuleDialog } from "./rule-dialog.js";
import { RuleList } from "./rule-list.js";
import { BaselineTab, PinsTab } from "./tool-lists.js";

export function RulesPage() {
  const { path } = useRoute();
  const { rules, baseline, pins } = useDraft((draft) => draft.policy.document);
  const [adding, setAdding] = useState(false);
  const tabs = [
    { path: "rules", label: "Rules", count: rules?.length ?? 0, View: RuleList },
    { path: "rules/baseline", label: "Baseline", count: baseline?.length ?? 0, View: BaselineTab },
    { path: "rules/pins", label: "Pins", count: pins?.length ?? 0, View: PinsTab },
    { path: "rules/json", label: "JSON", View: JsonTab },
  ];
  const View = tabs.find((tab) => tab.path === path)?.View ?? RuleList;

  return (
    <>
      <PageHead
        title="Rules"
        actions={
          <Button icon={Plus} onClick={() => setAdding(true)}>
            Add rule
          </Button>
        }
      >
        The whole policy. A block beats an approval, and an approval beats an allow, in any order.
      </PageHead>
      <Tabs
        label="Rules"
        tabs={tabs.map((tab) => ({ ...tab, href: href(tab.path), current: tab.View === View }))}
      />
      <View />
      {adding && <RuleDialog onClose={() => setAdding(false)} />}
    </>
  );
}
