//! The programs that are left alone unless the user says otherwise.

/// A [`LeaveAlone`](super::LeaveAlone) whose lists are texts, with a comma and a space between patterns.
pub struct Rule {
    pub why: &'static str,
    pub programs: &'static str,
    pub engines: &'static str,
    pub files: &'static str,
}

const fn programs(why: &'static str, programs: &'static str) -> Rule {
    Rule { why, programs, engines: "", files: "" }
}

const fn engines(why: &'static str, engines: &'static str) -> Rule {
    Rule { why, programs: "", engines, files: "" }
}

pub const ANTI_CHEAT: &str = "a game with anti-cheat files";
const COMPOSITOR: &str = "a compositor";
const BROWSER: &str = "a browser";
const DESKTOP: &str = "a desktop program";

/// The rule that reads folders comes last, so that no other program pays for it.
pub const RULES: &[Rule] = &[
    programs(
        COMPOSITOR,
        "gnome-shell, mutter, kwin_*, plasmashell, gamescope*, */bin/sway, Hyprland, weston, wayfire, labwc, \
         niri, */bin/river, cosmic-comp, */bin/cinnamon, */bin/muffin, */bin/marco, xfwm4, picom, compiz, Xorg, Xwayland, \
         monado-service, vrcompositor, wivrn-server",
    ),
    engines(COMPOSITOR, "wlroots"),
    programs(
        BROWSER,
        "firefox*, librewolf*, thunderbird, thunderbird-*, chrome, chromium, chromium-browser, \
         google-chrome*, brave, brave-browser*, vivaldi, vivaldi-*, opera, msedge*, electron, electron??, \
         QtWebEngineProcess*, WebKit*Process",
    ),
    // Chromium, and so every Electron program, reaches Vulkan through these.
    engines(BROWSER, "ANGLE, Dawn, Chromium"),
    programs(
        DESKTOP,
        "mpv, vlc, obs, ffmpeg, ffplay, zed, zed-editor, soffice*, heroic, lutris, /usr/libexec/*",
    ),
    engines(DESKTOP, "GTK, libplacebo, libavutil"),
    // Where Zink is the OpenGL driver, every window is a Vulkan program.
    Rule {
        why: DESKTOP,
        programs: "/usr/bin/*, /usr/sbin/*, /usr/lib*, /usr/share/*, /app/*, /snap/*, /nix/store/*",
        engines: "mesa zink",
        files: "",
    },
    programs(
        "a part of Steam or Wine",
        "steam, steam.exe, steamwebhelper*, steamsysinfo*, mangoapp, *-check-vulkan, vulkandriverquery*, \
         gldriverquery*, d3ddriverquery*, explorer.exe, wineboot.exe, winecfg.exe, xalia.exe",
    ),
    programs(
        "a tool",
        "vkwarm, vkwarm.exe, vkwarm-worker*, fossilize?replay*, vulkaninfo*, glxinfo, eglinfo",
    ),
    Rule {
        why: ANTI_CHEAT,
        programs: "",
        engines: "",
        files: "EasyAntiCheat*, start_protected_game.exe, BattlEye, BEClient*, BEService*, EAAntiCheat*, \
                AntiCheatExpert, ACE-BASE.sys, GameGuard, XignCode*, x3.xem, mhyprot*.sys, HoYoKProtect.sys, \
                PunkBuster, pbcl.dll, equ8*, Denuvo*Anti*Cheat*, NeacSafe*",
    },
];
