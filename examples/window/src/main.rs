//! Opens a window on a tray of beads, through which a ball follows the pointer.
//!
//! Run it with `cargo run --release -p granum-window`.

mod painter;
mod tray;

use std::sync::Arc;

use granum::{DVec3, Gpu, wgpu};
use pollster::block_on;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use painter::Painter;
use tray::Tray;

const BEADS: usize = 3000;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

/// The program's own device, with the limits that granum would ask for.
fn open(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface>,
) -> Outcome<(wgpu::Adapter, wgpu::Device, wgpu::Queue)> {
    let adapter = block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        compatible_surface: surface,
        ..Default::default()
    }))?;
    let (device, queue) = block_on(adapter.request_device(&Gpu::device_descriptor(&adapter)))?;
    Ok((adapter, device, queue))
}

/// An open window, and what it shows.
struct View {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// None until the surface has been fitted to the window.
    painter: Option<Painter>,
    tray: Tray,
    target: DVec3,
}

impl View {
    fn open(events: &ActiveEventLoop) -> Outcome<Self> {
        let attributes = Window::default_attributes().with_title("granum: move the pointer");
        let (window, instance) = (Arc::new(events.create_window(attributes)?), instance());
        let surface = instance.create_surface(Arc::clone(&window))?;
        let (adapter, device, queue) = open(&instance, Some(&surface))?;
        let tray = Tray::new(&Gpu::from_device(&device, &queue), BEADS)?;
        Ok(Self {
            window,
            surface,
            adapter,
            device,
            queue,
            painter: None,
            tray,
            target: DVec3::ZERO,
        })
    }

    fn fit_surface(&self) -> Outcome<Painter> {
        let size = self.window.inner_size();
        let [width, height] = [size.width.max(1), size.height.max(1)];
        let mut config = (self
            .surface
            .get_default_config(&self.adapter, width, height))
        .ok_or("the adapter cannot draw in this window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        self.surface.configure(&self.device, &config);
        Ok(Painter::new(&self.device, config.format, [width, height]))
    }

    fn redraw(&mut self) -> Outcome<()> {
        use wgpu::CurrentSurfaceTexture::{Occluded, Suboptimal, Success, Timeout};
        self.window.request_redraw();
        let painter = self.painter.take().map_or_else(|| self.fit_surface(), Ok)?;
        match self.surface.get_current_texture() {
            Success(frame) | Suboptimal(frame) => {
                self.tray.advance(self.target)?;
                let drawing = painter.draw(&self.device, &mut self.tray, &frame.texture)?;
                self.queue.submit([drawing.finish()]);
                self.queue.present(frame);
            }
            Timeout | Occluded => {}
            _ => return Ok(()),
        }
        self.painter = Some(painter);
        Ok(())
    }

    fn handle(&mut self, event: &WindowEvent) -> Outcome<()> {
        match (event, &self.painter) {
            (WindowEvent::RedrawRequested, _) => self.redraw()?,
            (WindowEvent::Resized(_), _) => self.painter = None,
            (WindowEvent::CursorMoved { position, .. }, Some(painter)) => {
                self.target = painter.point_at([position.x, position.y]);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Nothing until the system allows a window, and an error once something has failed.
struct App(Outcome<Option<View>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = View::open(events).map(Some);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::CloseRequested {
            events.exit();
        } else if let Ok(Some(view)) = &mut self.0
            && let Err(error) = view.handle(&event)
        {
            self.0 = Err(error);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.0.is_err() {
            events.exit();
        }
    }
}

fn main() -> Outcome<()> {
    let mut app = App(Ok(None));
    EventLoop::new()?.run_app(&mut app)?;
    app.0.map(drop)
}
