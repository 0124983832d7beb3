//! Each thing that the features `ocl`, `bytemuck` and `half` promise.

#![allow(unused_must_use)] // the queue is in order

clkernel_runtime::bindings!();

use clkernel_runtime::launch::vectors::Float4;
use clkernel_runtime::{Grid, load_all, program, programs};
use ocl::enums::{
    AddressingMode, FilterMode, ImageChannelDataType, ImageChannelOrder, MemObjectType,
};
use ocl::{Buffer, Context, Event, Image, OclPrm, ProQue, Queue, Sampler};

fn upload<T: OclPrm>(queue: &Queue, values: &[T]) -> Buffer<T> {
    Buffer::builder()
        .queue(queue.clone())
        .len(values.len())
        .copy_host_slice(values)
        .build()
        .unwrap()
}

fn first<T: OclPrm>(buffer: &Buffer<T>) -> T {
    let mut values = vec![T::default()];
    buffer.read(&mut values).enq().unwrap();
    values[0]
}

fn main() -> ocl::Result<()> {
    let context = Context::builder().build()?;
    let queue = Queue::new(&context, context.devices()[0], None)?;
    let kernels = a::load(&context)?;
    let (mut ours, mut theirs) = (
        upload(&queue, &[Float4::from([1.0; 4])]),
        upload(&queue, &[ocl::prm::Float4::splat(2.0)]),
    );
    let image = Image::<f32>::builder()
        .channel_order(ImageChannelOrder::Rgba)
        .channel_data_type(ImageChannelDataType::Float)
        .image_type(MemObjectType::Image2d)
        .dims((2, 1))
        .copy_host_slice(&[0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0])
        .queue(queue.clone())
        .build()?;
    let sampler = Sampler::new(&context, false, AddressingMode::ClampToEdge, FilterMode::Nearest)?;
    let (mut dense, mut wide) = (upload(&queue, &[a::Dense::default()]), upload(&queue, &[0.0]));
    // SAFETY: each buffer has an item for the one work-item.
    unsafe {
        let gate = Event::user(&context)?;
        let event =
            kernels.scale(&queue, Grid::new(1).after([&gate]), &mut ours, [3.0; 4].into())?;
        assert!(!event.is_complete()?);
        gate.set_complete()?;
        event.wait_for()?;
        kernels.scale(
            &queue,
            Grid::new(1).after([&event, &Event::empty()]),
            &mut theirs,
            [3.0; 4].into(),
        )?;
        kernels.sample(&queue, 1, &image, &sampler, &mut dense)?;
        kernels.widen(
            &queue,
            1,
            &upload(&queue, &[clkernel_runtime::launch::Half::from(half::f16::from_f32(1.5))]),
            &mut wide,
        )?;
    }
    assert_eq!((first(&ours), first(&theirs)[3], first(&wide)), ([3.0; 4].into(), 6.0, 1.5));
    assert_eq!(bytemuck::cast::<_, [f32; 8]>(first(&dense))[..4], [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(
        bytemuck::pod_read_unaligned::<a::Padded>(&[1, 9, 9, 9, 2, 0, 0, 0]),
        a::Padded { tag: 1, value: 2 }
    );

    let old = ProQue::new(
        context.clone(),
        queue.clone(),
        program!("a.cl").load(&context)?.to_ocl(),
        Some(1),
    );
    let sum = upload(&queue, &[40_u32]);
    // SAFETY: as above.
    unsafe { old.kernel_builder("add").arg(&sum).arg(2_u32).build()?.enq() }?;
    assert!(load_all(programs!().iter(), old.context(), |_| {}).iter().all(Result::is_ok));
    println!("sum {}", first(&sum));
    Ok(())
}
