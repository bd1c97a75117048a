import { Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { preference } from "../ui/browser.js";
import { Segments } from "../ui/controls.js";

const stored = preference("localStorage", "toolrank.theme.v1");

export function applyTheme(theme = stored.get() ?? "system"): void {
  document.documentElement.dataset.theme = theme;
}

export function ThemeSwitch() {
  const [theme, setTheme] = useState(stored.get() ?? "system");
  return (
    <Segments
      label="Theme"
      value={theme}
      onChange={(chosen) => {
        stored.set(chosen);
        applyTheme(chosen);
        setTheme(chosen);
      }}
      segments={[
        { value: "system", label: "System theme", icon: Monitor, iconOnly: true },
        { value: "light", label: "Light theme", icon: Sun, iconOnly: true },
        { value: "dark", label: "Dark theme", icon: Moon, iconOnly: true },
      ]}
    />
  );
}
